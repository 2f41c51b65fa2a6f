"""From a pilot to a budget: ratings, participants, hours and cost for a wanted reliability."""

import math
from typing import Any

from jurybox.corpus_tools.agreement import (
    alpha,
    alpha_interval,
    ordered_ratings,
    participant_summary,
)
from jurybox.corpus_tools.agreement.coding import first_answers
from jurybox.corpus_tools.agreement.headline import why_no_agreement
from jurybox.corpus_tools.agreement.means import lengthening
from jurybox.corpus_tools.dataset import Dataset
from jurybox.corpus_tools.errors import JuryboxError
from jurybox.corpus_tools.output import plain
from jurybox.corpus_tools.plurals import counted

LEAST_ITEMS = 10

# Nobody is paid for these, so they say nothing about how many paid participants are lost.
UNPAID = ("test_run", "platform", "unfinished")

HOURLY_PAY = 12  # where the pilot does not say


def plan(
    data: Dataset,
    *,
    question: str | None = None,
    reliability: float = 0.8,
    size: int | None = None,
    items_per_participant: int | None = None,
    minutes: float | None = None,
    hourly_pay: float | None = None,
    fee: float = 0,
    seed: int = 0,
) -> dict[str, Any]:
    """The budget for a study of `size` items whose means reach `reliability`, from a pilot.

    `budget` holds the plan at the pilot's agreement, and `budget_low` and `budget_high` at the
    ends of its 95% interval. It is that of the most demanding question, unless one is named.
    `minutes` is per participant and `fee` is in per cent of pay. Unknown figures are None.
    """
    if not 0 < reliability < 1:
        raise JuryboxError(f"The reliability must lie between 0 and 1, not {reliability}.")
    amounts = [size, items_per_participant, minutes, hourly_pay]
    if not all(n is None or 0 < n < math.inf for n in amounts) or not 0 <= fee < math.inf:
        raise JuryboxError("The size, items per participant, minutes and pay must be above zero.")
    rated = [name for name in data.questions if len(data.ratings(name))]
    names = rated if rated and not question else [data.question(question).id]
    pilots = {name: _pilot(data, name, seed) for name in names}

    usual_items, usual_minutes = _sitting(data)
    hourly_pay = hourly_pay or _advertised_rate(data) or HOURLY_PAY
    size = size or len(data.items)
    each = min(items_per_participant or usual_items, size)
    minutes = minutes or (usual_minutes and usual_minutes * each / usual_items)

    def budget(pilot: dict[str, Any], agreement: float) -> dict[str, Any] | None:
        if not agreement > 0:
            return None
        exact = lengthening(agreement, reliability)
        ratings, quota = max(1, _up(exact)), max(1, _up(exact / (1 - pilot["unusable_share"])))
        participants = _up(size * quota / each / (1 - pilot["excluded_share"]))
        hours = minutes and participants * minutes / 60
        return {
            "ratings_per_item": ratings,
            "quota": quota,
            "participants": participants,
            "hours": hours,
            "cost": hours and round(hours * hourly_pay * (1 + fee / 100), 2),
            "reliability": spearman_brown(agreement, ratings),
        }

    budgets = {}
    for name, pilot in pilots.items():
        if not (needs := budget(pilot, pilot["alpha"])):
            raise JuryboxError(
                f"Raters agree on {name!r} no more than by chance (alpha {pilot['alpha']:.2f}), so "
                "no budget would make it reliable. Reword it, enlarge the pilot, or plan for "
                "another with --question."
            )
        budgets[name], pilot["ratings_needed"] = needs, needs["ratings_per_item"]
    hardest = max(budgets, key=lambda name: budgets[name]["participants"])
    low, high = pilots[hardest]["alpha_interval"]
    return plain(
        {
            "question": hardest,
            "simulated": data.simulated,
            "reliability": reliability,
            "size": size,
            "items_per_participant": each,
            "minutes": minutes,
            "hourly_pay": hourly_pay,
            "fee": fee,
            "budget": budgets[hardest],
            "budget_low": budget(pilots[hardest], high),
            "budget_high": budget(pilots[hardest], low),
            "pilot": pilots,
        }
    )


def spearman_brown(agreement: float, ratings: float) -> float:
    """The reliability of a mean of so many ratings, given that of one.

    >>> spearman_brown(0.5, 4)
    0.8
    """
    agreement = max(agreement, 0)
    return ratings * agreement / (1 + (ratings - 1) * agreement)


def describe(result: dict[str, Any]) -> str:
    """The result of `plan` in words and a table."""
    lines = ["Simulated answers: do not budget from them."] * result["simulated"]
    for name, pilot in result["pilot"].items():
        low, high = pilot["reliability_interval"]
        lines.append(
            f"{name}: {pilot['items']:,} pilot items, alpha {pilot['alpha']:.2f}. Means of "
            f"{pilot['ratings_per_item']:.1f} ratings have reliability {pilot['reliability']:.2f} "
            f"({low:.2f} to {high:.2f}); {result['reliability']:g} needs {pilot['ratings_needed']}."
        )
    pilot = result["pilot"][result["question"]]
    lines += [
        "",
        f"Budget for {result['question']} on {result['size']:,} items, "
        f"{result['items_per_participant']} per participant (95% interval in brackets):",
    ]
    rows = [
        ("ratings_per_item", "usable ratings per item", ",", ""),
        ("quota", "quota per item", ",", f"{pilot['unusable_share']:.0%} of answers unusable"),
        ("participants", "participants", ",", f"{pilot['excluded_share']:.0%} excluded"),
    ]
    if result["minutes"]:
        fee = f"plus a {result['fee']:g}% fee" if result["fee"] else "before platform fees"
        rows += [
            ("hours", "hours", ",.1f", f"{result['minutes']:.1f} minutes each"),
            ("cost", "cost", ",.0f", f"{result['hourly_pay']:g} an hour, {fee}"),
        ]
    for key, label, style, note in rows:
        best, low, high = (
            format(result[name][key], style) if result[name] else "no limit"
            for name in ("budget", "budget_low", "budget_high")
        )
        lines.append(f"  {label:<24}{best:>8}  {f'({low} to {high})':<22} {note}".rstrip())
    if not result["minutes"]:
        lines.append("The pilot has no timings. For hours and cost, give --minutes.")
    return "\n".join(lines)


def _pilot(data: Dataset, question: str, seed: int) -> dict[str, Any]:
    """What the pilot shows of one question: agreement, and how many answers go to waste."""
    answers, level = ordered_ratings(data, question), data.question(question).level
    ratings = first_answers(answers)
    counts = ratings["item"].value_counts()
    counts = counts[counts >= 2]
    if len(counts) < LEAST_ITEMS:
        raise JuryboxError(
            f"{question!r} has {counted(len(counts), 'item')} with two or more raters. A pilot "
            f"needs at least {LEAST_ITEMS}, and 50 or more for a useful interval."
            + " To plan for another question, name it with --question."
            * (len(data.questions) > 1)
        )
    if math.isnan(agreement := alpha(ratings, level)):
        raise JuryboxError(f"Cannot plan for {question!r}: {why_no_agreement(ratings)}.")
    interval = alpha_interval(ratings, level, seed=seed)
    typical = 1 / (1 / counts).mean()
    excluded, placed = _losses(data, question)
    return {
        "items": len(counts),
        "ratings_per_item": typical,
        "alpha": agreement,
        "alpha_interval": interval,
        "reliability": spearman_brown(agreement, typical),
        "reliability_interval": [spearman_brown(end, typical) for end in interval],
        "excluded_share": excluded,
        "unusable_share": 1 - len(answers) / placed,
    }


def _losses(data: Dataset, question: str) -> tuple[float, float]:
    """The share of paid work lost with its participant, and the question's answers from the rest.

    A study offers an excluded participant's places again, so they need no larger quota.
    """
    steps = [step for step in data.funnel if step.reason not in UNPAID]
    single = {s.reason: s.answers for s in steps if s.submissions is None and s.reason != "surplus"}
    placed = len(data.answers) + sum(single.values())
    paid = len(data.answers) + sum(step.answers for step in steps)
    own = (data.answers["question"] == question).sum()
    if len(data.excluded):
        own += (data.excluded["reason"].isin(single) & data.excluded["question"].eq(question)).sum()
    elif single:  # a release has only totals, but a study asks every question equally often
        own = max(own, placed / len(data.questions))
    return 1 - placed / paid, own


def _sitting(data: Dataset) -> tuple[int, float | None]:
    """The items in the pilot's usual sitting, and its median minutes if they were recorded."""
    answers = data.answers
    sittings = answers.groupby("submission" if "submission" in answers else "annotator")
    items = data.info.get("design", {}).get("items_per_participant")
    people = participant_summary(data) or data.info.get("aggregates", {}).get("participants") or {}
    minutes = people.get("median_minutes") or math.nan
    return items or round(sittings["item"].nunique().median()), minutes if minutes > 0 else None


def _advertised_rate(data: Dataset) -> float | None:
    pay = data.info.get("design", {}).get("pay", {})
    return pay.get("reward") and pay.get("minutes") and 60 * pay["reward"] / pay["minutes"]


def _up(number: float) -> int:
    return math.ceil(round(number, 9))
