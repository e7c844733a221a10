# Prints C5.0's held-out error and rule count (the default included) for each numbered fold file in a folder.
library(C50)
arguments <- commandArgs(trailingOnly = TRUE)
for (number in seq_len(as.integer(arguments[2])) - 1) {
  rows <- read.csv(file.path(arguments[1], paste0(number, ".csv")), stringsAsFactors = TRUE, na.strings = "")
  test <- rows$test == 1
  inputs <- rows[, -c(1, ncol(rows))]
  inputs <- inputs[, sapply(inputs, function(column) length(unique(na.omit(column))) > 1)]
  labels <- rows[, ncol(rows)]
  model <- C5.0(inputs[!test, ], labels[!test], rules = TRUE)
  cat(sprintf("%f %d\n", 100 * mean(predict(model, inputs[test, ]) != labels[test]), as.integer(model$size) + 1L))
}
