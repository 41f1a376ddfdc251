"""What random cases show: the pass rate, and the parameters on which it depends most."""

from collections.abc import Sequence
from typing import Any

_CONFIDENCE, _SIGNIFICANCE = 0.95, 0.05


def pass_rate(results: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """With the exact interval of Clopper and Pearson."""
    from scipy.stats import binomtest

    passed, count = sum(result["passed"] for result in results), len(results)
    low, high = map(float, binomtest(passed, count).proportion_ci(_CONFIDENCE))
    rate = {"scenario": results[0]["scenario"], "passed": passed, "cases": count}
    rate |= {"rate": passed / count, "low": low, "high": high, "influences": _influences(results)}
    return rate | {"summary": _summary(rate)}


def _influences(results: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Rank-biserial correlations with failing, the strongest first, of those that chance does not explain."""
    from scipy.stats import mannwhitneyu

    names, found = dict.fromkeys(name for one in results for name in one["parameters"]), []
    for name in names:
        failed, passed = (
            [one["parameters"].get(name) for one in results if one["passed"] == wanted]
            for wanted in (False, True)
        )
        if failed and passed and all(isinstance(value, int | float) for value in failed + passed):
            above, chance = mannwhitneyu(failed, passed)
            if chance < _SIGNIFICANCE / len(names):
                strength = float(2 * above / (len(failed) * len(passed)) - 1)
                found.append({"parameter": name, "correlation": strength})
    return sorted(found, key=lambda one: -abs(one["correlation"]))


def _summary(rate: dict[str, Any]) -> str:
    share, low, high = (f"{100 * rate[key]:.3g}" for key in ("rate", "low", "high"))
    text = f"{rate['scenario']}: {share} % of {rate['cases']} random cases passed"
    text += f" ({low} to {high} % with {100 * _CONFIDENCE:g} % confidence)"
    causes = [
        f"{'high' if one['correlation'] > 0 else 'low'} {one['parameter']} ({one['correlation']:+.2f})"
        for one in rate["influences"]
    ]
    return text + (f"; failures go with {', '.join(causes)}" if causes else "")
