# A plain regression with no time: weight from height, on simulated people.
data: ../data/people.csv
actual: weight_kg
predictions: predicted_kg
metrics: [mae, mse, rmse]
slices: [{column: height_cm, buckets: 4}]
