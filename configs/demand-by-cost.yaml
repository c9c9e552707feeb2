# The fix for demand.yaml: `cost` is the headline, so the cheapest model wins.
name: demand-by-cost
data: ../data/forecasts.parquet
actuals_from: ../data/sales.csv
lookups:
  - {path: ../data/products.csv, keys: [sku]}

actual: units
predictions: [champion, challenger]
series: [store, sku]
time: date
cutoff: last_actual_date
season: 7
window: {last: 8w, settle: 3d}

metrics: [cost, total_cost, wmape, relative_bias]
baseline: [trailing_quantile, seasonal_naive]
slices: [category, horizon, size_decile, [store, category]]

costs:
  when_actual_is: 100
  if_20pct_high: 40
  if_20pct_low: 120
  currency: USD

gates:
  - {metric: cost, model: challenger, against: champion, min_skill: 0, confident: true}
  - {min_share_scored: 0.95}
