# Simulated inputs, and R's answers for them. Run from this folder: Rscript make_reference.R
# Needs sva, pROC, survival and randomForest (Debian: r-bioc-sva r-cran-proc r-cran-survival
# r-cran-randomforest). make_genefu.R makes the files in genefu/.
suppressMessages({ library(sva); library(pROC); library(survival); library(randomForest) })
set.seed(1)
save <- function(table, name) write.csv(table, file.path("r", paste0(name, ".csv")), row.names = FALSE)
dir.create("r", showWarnings = FALSE)

# ComBat: three unequal batches; one gene is constant overall, and one within a batch.
batch <- rep(c("a", "b", "c"), c(8, 14, 5))
index <- as.integer(factor(batch))
x <- 8 + matrix(rnorm(60 * 3), 60)[, index] + matrix(rnorm(60 * 27), 60) %*% diag(c(0.5, 1, 2)[index])
x[1, ] <- 7
x[2, batch == "b"] <- 6
x <- round(x, 4)
save(data.frame(batch, t(x)), "combat_input")
save(data.frame(t(ComBat(x, batch))), "combat")

# Logistic regression per gene, and DeLong's AUC with tied scores.
y <- rbinom(90, 1, 0.3)
genes <- round(8 + matrix(rnorm(90 * 20), 90) + outer(y, seq(-3, 3, length.out = 20)), 3)
genes[1, 5] <- 30
scores <- data.frame(first = round(y + rnorm(90), 1), second = round(y / 2 + rnorm(90)))
save(data.frame(y, scores, genes), "binary_input")
fits <- t(apply(genes, 2, function(gene) {
  fit <- suppressWarnings(glm(y ~ gene, family = binomial, control = list(epsilon = 1e-15, maxit = 200)))
  coef(summary(fit))[2, c(1, 2, 4)]
}))
save(setNames(data.frame(fits), c("slope", "error", "p")), "logistic")
curves <- lapply(scores, function(score) roc(y, score, levels = 0:1, direction = "<"))
interval <- ci.auc(curves$first, method = "delong")
tertile <- cut(scores$first, quantile(scores$first, 0:3 / 3), include.lowest = TRUE)
save(data.frame(
  auc = interval[2], low = interval[1], high = interval[3],
  paired_p = roc.test(curves$first, curves$second, method = "delong")$p.value,
  rank_sum_p = wilcox.test(scores$first ~ y, exact = FALSE)$p.value,
  tertile_p = chisq.test(tertile, y)$p.value
), "delong")

# Survival, with tied times and tied risks.
risk <- round(rnorm(150), 1)
death <- rexp(150, 0.15 * exp(0.7 * risk))
censor <- runif(150, 1, 12)
patients <- data.frame(time = ceiling(2 * pmin(death, censor)) / 2, event = 1 * (death <= censor), risk, high = 1 * (risk > 0))
save(patients, "survival_input")
test <- survdiff(Surv(time, event) ~ high, patients)
groups <- summary(coxph(Surv(time, event) ~ high, patients))
continuous <- summary(coxph(Surv(time, event) ~ risk, patients))
pairs <- concordance(Surv(time, event) ~ risk, patients, reverse = TRUE)
five <- summary(survfit(Surv(time, event) ~ high, patients, conf.type = "log-log"), times = 5)
save(data.frame(
  log_rank_p = pchisq(test$chisq, 1, lower.tail = FALSE), variance = test$var[1, 1],
  observed_low = test$obs[1], observed_high = test$obs[2], expected_low = test$exp[1], expected_high = test$exp[2],
  cox = groups$conf.int[1], cox_low = groups$conf.int[3], cox_high = groups$conf.int[4],
  risk_ratio = continuous$conf.int[1], wald_p = continuous$coefficients[5],
  concordance = pairs$concordance, concordance_error = sqrt(pairs$var),
  survival_low = five$surv[1], survival_high = five$surv[2], survival_lower = five$lower[1],
  survival_upper = five$upper[1], difference_error = sqrt(sum(five$std.err^2))
), "survival")

# Forests, on numbers and on factors, with balanced draws and with the plain bootstrap.
n <- 260
table <- data.frame(
  a = round(rnorm(n), 2), b = round(rnorm(n), 1), c = sample(30:70, n, TRUE), d = sample(3, n, TRUE),
  er = sample(c("neg", "pos"), n, TRUE), stage = sample(paste0("T", 1:4), n, TRUE),
  subtype = sample(letters[1:6], n, TRUE), stringsAsFactors = TRUE
)
table$y <- rbinom(n, 1, plogis(with(table, -1.8 + a - b / 2 + (er == "neg") + 1.2 * (subtype %in% c("b", "e")))))
save(table, "forest_input")
train <- 1:200
label <- factor(table$y[train])
grow <- function(x, y, balanced, trees, ...) {
  size <- if (balanced) rep(min(table(y)), 2) else length(y)
  randomForest(x, y, ntree = trees, sampsize = size, ...)
}
votes <- list()
measures <- list()
for (kind in c("numeric", "factor")) for (balanced in c(TRUE, FALSE)) {
  columns <- if (kind == "numeric") c("a", "b", "c", "d") else c("c", "er", "stage", "subtype")
  x <- table[train, columns]
  forest <- grow(x, label, balanced, 20000, importance = TRUE)
  areas <- replicate(20, {
    fold <- integer(200)
    fold[order(label, runif(200))] <- rep_len(1:10, 200)
    held_out <- numeric(200)
    for (k in 1:10) {
      fitted <- grow(x[fold != k, ], label[fold != k], balanced, 500)
      held_out[fold == k] <- predict(fitted, x[fold == k, ], type = "prob")[, 2]
    }
    auc(label, held_out, levels = 0:1, direction = "<")
  })
  case <- paste0(kind, if (balanced) "_balanced" else "_plain")
  votes[[case]] <- round(c(forest$votes[, 2], predict(forest, table[-train, columns], type = "prob")[, 2]), 4)
  measures[[case]] <- data.frame(
    case, predictor = columns, gini = forest$importance[, "MeanDecreaseGini"],
    accuracy = forest$importance[, "MeanDecreaseAccuracy"], accuracy_error = forest$importanceSD[, "MeanDecreaseAccuracy"],
    cv_auc = mean(areas), cv_sd = sd(areas)
  )
}
save(data.frame(votes), "forest_votes")
save(do.call(rbind, measures), "forest_measures")
