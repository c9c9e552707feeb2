"""The training objective that matches the costs, for the usual libraries."""

from evalspec.explain.model import Objective, Training
from evalspec.spec.costs import Costs

ESTIMATORS = {
    "LightGBM": "LGBMRegressor",
    "XGBoost": "XGBRegressor",
    "CatBoost": "CatBoostRegressor",
    "scikit-learn": "HistGradientBoostingRegressor",
}
EXPECTILE = """\
def expectile(actual, forecast, sample_weight=None):
    stakes = {low} + ({high} - {low}) * (forecast > actual)
    stakes = stakes if sample_weight is None else stakes * sample_weight
    return stakes * (forecast - actual), stakes"""

Parameters = dict[str, dict[str, str | float]]


def training(costs: Costs, level: float | None, weight: str | None) -> Training:
    level = None if level is None else round(level, 6)
    if level is None or not 0 < level < 1:
        note = "No objective fits costs that are free on one side. Give both sides a cost."
        return Training(objectives={}, helper=None, notes=[note])
    is_squared = costs.growth == "quadratic"
    built_in = _squared(level) if is_squared else _linear(level)
    objectives = {name: _objective(name, built_in.get(name)) for name in ESTIMATORS}
    helper = None
    if "LightGBM" not in built_in:
        helper = EXPECTILE.format(low=level, high=round(1 - level, 6))
        for name in ("LightGBM", "XGBoost"):
            code = f"{ESTIMATORS[name]}(objective=expectile)"
            objectives[name] = Objective(parameters=None, code=code)
    return Training(objectives=objectives, helper=helper, notes=_notes(costs, weight))


def _linear(level: float) -> Parameters:
    return {
        "LightGBM": {"objective": "quantile", "alpha": level},
        "XGBoost": {"objective": "reg:quantileerror", "quantile_alpha": level},
        "CatBoost": {"loss_function": f"Quantile:alpha={level}"},
        "scikit-learn": {"loss": "quantile", "quantile": level},
    }


def _squared(level: float) -> Parameters:
    if level == 0.5:
        return {
            "LightGBM": {"objective": "regression"},
            "XGBoost": {"objective": "reg:squarederror"},
            "CatBoost": {"loss_function": "RMSE"},
            "scikit-learn": {"loss": "squared_error"},
        }
    return {"CatBoost": {"loss_function": f"Expectile:alpha={level}"}}


def _objective(library: str, parameters: dict[str, str | float] | None) -> Objective:
    if parameters is None:
        return Objective(parameters=None, code=None)
    arguments = ", ".join(f"{name}={value!r}" for name, value in parameters.items())
    code = f"{ESTIMATORS[library]}({arguments})".replace("'", '"')
    return Objective(parameters=parameters, code=code)


def _notes(costs: Costs, weight: str | None) -> list[str]:
    if not costs.vary:
        return [f"Pass the column {weight!r} as `sample_weight`."] if weight else []
    high, low = costs.per_unit
    stakes = f"({high}) + ({low})" + (f", times the column {weight!r}," if weight else "")
    return [
        f"The costs vary by row, so pass {stakes} as `sample_weight`. That is exact only if low "
        "and high keep one ratio. Where the ratio differs much, train a model for each ratio."
    ]
