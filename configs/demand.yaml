# Simulated retail demand. The headline counts both sides alike and the costs do not, so it warns.
name: demand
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

metrics: [wmape, cost, mae, rmse, bias]     # the first is the headline
baseline: [trailing_quantile, seasonal_naive]
slices: [category, horizon, size_decile, [store, category]]

costs:
  when_actual_is: 100
  if_20pct_high: 40      # we forecast 120: twenty units left over
  if_20pct_low: 120      # we forecast 80: twenty sales lost
  currency: USD

gates:
  - {metric: cost, model: challenger, against: champion, min_skill: 0}
  - {min_share_scored: 0.95}
