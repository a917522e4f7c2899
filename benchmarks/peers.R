# Times one job in R on the input that run.py wrote, and writes the seconds and the answer.
# Usage: Rscript peers.R JOB FOLDER TREES
arguments <- commandArgs(TRUE)
path <- function(name) file.path(arguments[2], name)
trees <- as.integer(arguments[3])
doubles <- function(rows) matrix(readBin(path("input.bin"), "double", file.size(path("input.bin")) / 8), rows)
table <- if (file.exists(path("input.csv"))) read.csv(path("input.csv"), stringsAsFactors = TRUE)

by_fold <- function(fit_predict) {
  x <- table[setdiff(names(table), c("y", "fold"))]
  function() {
    votes <- numeric(nrow(table))
    for (fold in setdiff(table$fold, -1)) {
      held <- table$fold == fold
      votes[held] <- fit_predict(x[!held, ], factor(table$y[!held]), x[held, ])
    }
    votes
  }
}
random_forest <- function(balanced) {
  suppressMessages(library(randomForest))
  by_fold(function(x, y, new) {
    size <- if (balanced) rep(min(base::table(y)), 2) else length(y)
    predict(randomForest(x, y, ntree = trees, sampsize = size), new, type = "prob")[, 2]
  })
}

job <- switch(arguments[1],
  randomForest = random_forest(FALSE),
  randomForest_balanced = random_forest(TRUE),
  ranger = {
    library(ranger)
    by_fold(function(x, y, new) {
      forest <- ranger(x = x, y = y, num.trees = trees, num.threads = 1, respect.unordered.factors = "order", verbose = FALSE)
      rowMeans(predict(forest, new, predict.all = TRUE, num.threads = 1)$predictions == 2)
    })
  },
  glm = {
    genes <- doubles(nrow(table))
    function() apply(genes, 2, function(gene) coef(summary(glm(table$y ~ gene, family = binomial)))[2, 1])
  },
  concordance = {
    library(survival)
    function() concordance(Surv(time, event) ~ risk, table, reverse = TRUE, influence = 2)$concordance
  },
  coxph.fit = {
    library(survival)
    scores <- doubles(nrow(table))
    x <- cbind(as.matrix(table[1:4]), 0)
    y <- Surv(table$time, table$event)
    control <- coxph.control()
    function() apply(scores, 2, function(score) {
      x[, 5] <- score
      coxph.fit(x, y, NULL, NULL, NULL, control, NULL, "efron", NULL, resid = FALSE)$coefficients[5]
    })
  },
  ComBat = {
    suppressMessages(library(sva))
    genes <- t(doubles(nrow(table)))
    function() suppressMessages(ComBat(genes, table$batch))
  },
  GEOquery = {
    suppressMessages(library(GEOquery))
    function() suppressMessages(exprs(getGEO(filename = path("GSE1_series_matrix.txt.gz"), getGPL = FALSE)))
  }
)
seconds <- system.time(answer <- job())[["elapsed"]]
if (seconds < 2) seconds <- min(seconds, system.time(job())[["elapsed"]])
writeBin(c(seconds, as.numeric(answer)), path("answer.bin"))
