# Simulated inputs, and R's answers for the audit's statistics. Run from this folder:
# Rscript make_audit.R. Needs metafor, pROC and survival (Debian: r-cran-metafor r-cran-proc).
suppressMessages({ library(metafor); library(pROC); library(survival) })
set.seed(2)
save <- function(table, name) write.csv(table, file.path("r", paste0(name, ".csv")), row.names = FALSE)

# Tied times, a factor, and a rival score with ties.
n <- 240
patients <- data.frame(age = round(rnorm(n, 55, 10)), stage = sample(c("I", "II", "III"), n, TRUE), score = round(rnorm(n), 3))
patients$rival <- round(patients$score / 2 + rnorm(n), 1)
risk <- with(patients, 0.5 * score + 0.03 * (age - 55) + 0.6 * (stage == "III"))
failure <- ceiling(rexp(n, 0.1 * exp(risk)))
leaving <- sample(2:15, n, TRUE)
patients <- cbind(patients, time = pmin(failure, leaving), event = +(failure <= leaving), response = rbinom(n, 1, plogis(risk - 1)))
save(patients, "audit_input")

per_sd <- function(fit) exp(coef(fit)[["scale(score)"]] + c(0, -1, 1) * qnorm(0.975) * sqrt(vcov(fit)["scale(score)", "scale(score)"]))
tight <- coxph.control(eps = 1e-13, toler.chol = 1e-14)
both <- lapply(c("score", "rival"), function(name) {
  concordance(Surv(time, event) ~ patients[[name]], patients, reverse = TRUE, influence = 1)
})
normal <- function(value, error) value + c(0, -1, 1) * qnorm(0.975) * error
curves <- lapply(patients[c("score", "rival")], function(x) roc(patients$response, x, levels = 0:1, direction = "<"))
paired <- roc.test(curves$score, curves$rival, method = "delong")
answers <- rbind(
  hazard_ratio = per_sd(coxph(Surv(time, event) ~ scale(score), patients, control = tight)),
  adjusted_hazard_ratio = per_sd(coxph(Surv(time, event) ~ scale(score) + age + stage, patients, control = tight)),
  adjusted_odds_ratio = per_sd(glm(response ~ scale(score) + age + stage, binomial, patients, control = list(epsilon = 1e-15))),
  concordance = normal(both[[1]]$concordance, sqrt(both[[1]]$var)),
  concordance_lead = normal(both[[1]]$concordance - both[[2]]$concordance, sqrt(sum((both[[1]]$dfbeta - both[[2]]$dfbeta)^2))),
  auc = ci.auc(curves$score)[c(2, 1, 3)],
  auc_lead = c(-diff(paired$estimate), paired$conf.int)
)
save(data.frame(name = rownames(answers), value = answers[, 1], low = answers[, 2], high = answers[, 3]), "audit")

# Pooling: cohorts that differ, that agree, that agree too well, and only two.
studies <- list(
  differ = list(y = c(0.1, 0.9, 0.45, -0.2, 0.6), se = c(0.1, 0.25, 0.15, 0.3, 0.12)),
  agree = list(y = c(0.3, 0.45, 0.2, 0.38), se = c(0.15, 0.2, 0.12, 0.3)),
  alike = list(y = c(0.30, 0.31, 0.29), se = c(0.15, 0.2, 0.12)),
  two = list(y = c(0.1, 0.7), se = c(0.1, 0.2))
)
save(do.call(rbind, lapply(names(studies), function(name) {
  fit <- function(test) with(studies[[name]], rma(y, sei = se, test = test, control = list(threshold = 1e-13, maxiter = 5000)))
  z <- fit("z")
  hk <- fit("knha")
  reach <- suppressWarnings(predict(fit("adhoc")))
  with(studies[[name]], data.frame(
    name, y, se, mean = z$b[1], z_low = z$ci.lb, hk_low = hk$ci.lb, z_p = z$pval, hk_p = hk$pval,
    tau2 = z$tau2, i2 = z$I2 / 100, q_p = z$QEp, reach_low = reach$pi.lb
  ))
})), "pooling")
