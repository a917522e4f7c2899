# The signature authors' answers on simulated input. Run from this folder: Rscript make_genefu.R
# Needs genefu 2.39.1 (github.com/bhklab/genefu, 9c9b66d), estimate 1.0.13 (R-Forge) and icTAIR 0.0.1
# (github.com/icTAIR/icTAIR). Reads expression.tsv and base_weights.tsv in genefu/, and writes the rest.
suppressMessages({ library(genefu); library(estimate) })
data(sig.oncotypedx, sig.gene70, sig.gene76, sig.ggi, sig.endoPredict, pam50, pam50.robust)
set.seed(1)
path <- function(name) file.path("genefu", name)
read <- function(name) read.delim(path(name), row.names = 1)
save <- function(table, name) write.table(table, path(name), sep = "\t", quote = FALSE, row.names = FALSE)

# genefu's signatures, mapped by Entrez ID.
genes <- read("expression.tsv")
x <- t(genes[-1])
annotation <- data.frame(probe = rownames(genes), EntrezGene.ID = genes$entrez, row.names = rownames(genes))
mapped <- function(method, ...) method(data = x, annot = annotation, do.mapping = TRUE, ...)
subtypes <- function(model, name) {
  calls <- mapped(intrinsic.cluster.predict, sbt.model = model)
  setNames(data.frame(calls$subtype, calls$cor), c(name, paste0(name, "_", colnames(calls$cor))))
}
save(data.frame(
  sample = rownames(x), oncotype_dx = mapped(oncotypedx)$score,
  gene70_none = mapped(gene70, std = "none")$score, gene70_scale = mapped(gene70, std = "scale")$score,
  gene70_robust = mapped(gene70, std = "robust")$score, ggi = mapped(ggi)$score,
  endopredict = mapped(endoPredict)$score, ror_s = mapped(rorS)$score,
  subtypes(pam50, "pam50"), subtypes(pam50.robust, "pam50_robust")
), "genefu_scores.tsv")

# BASE. base5 returns normalised scores only, so stop it before its permutations, where `es` is still raw.
raw_base <- icTAIR:::base5
steps <- as.list(body(raw_base))
permutes <- Position(function(step) "perm" %in% all.vars(step), steps)
body(raw_base) <- as.call(c(head(steps, permutes - 1), quote(es)))
weights <- as.matrix(read("base_weights.tsv"))
deviations <- raw_base(t(x), weights)
colnames(deviations) <- colnames(weights)
save(data.frame(sample = rownames(x), deviations), "base_raw_scores.tsv")

# Gene76: one ER status is unknown, and each arm's probes sit at a level that gives both risk groups.
samples <- sprintf("S%02d", 1:20)
er <- sample(rep(c(1, 0, NA), c(11, 8, 1)))
level <- ifelse(sig.gene76$er == 1, 9, 7.7)
probes <- round(t(level + matrix(rnorm(76 * 20), 76)), 3)
dimnames(probes) <- list(samples, rownames(sig.gene76))
save(data.frame(sample = samples, er, probes, check.names = FALSE), "gene76_input.tsv")
relapse <- gene76(probes, er)
save(data.frame(sample = samples, score = relapse$score, risk = relapse$risk), "gene76_scores.tsv")

# ESTIMATE: invented genes in shuffled order, with ties. Each set has 30 planted genes and 3 absent ones.
samples <- sprintf("S%02d", 1:10)
symbols <- sprintf("G%03d", sample(400))
planted <- matrix(sample(400, 60), 2)
values <- rnorm(400, 8) + matrix(rnorm(400 * 10, sd = 0.7), 400, dimnames = list(NULL, samples))
for (set in 1:2) values[planted[set, ], ] <- values[planted[set, ], ] + rep(runif(10, -1.5, 2.5), each = 30)
save(data.frame(symbol = symbols, round(values, 1)), "estimate_input.tsv")
sets <- data.frame(
  "simulated", matrix(symbols[planted], 2), matrix(sprintf("G%03d", 401:406), 2),
  row.names = c("StromalSignature", "ImmuneSignature")
)
write.table(sets, path("estimate_sets.gmt"), sep = "\t", quote = FALSE, col.names = FALSE)

# The package's functions find its gene lists by name, so give them ours under those names.
lists <- list(SI_geneset = sets, common_genes = data.frame(GeneSymbol = symbols))
with_our_lists <- function(method) {
  environment(method) <- list2env(lists, parent = environment(method))
  method
}
sorted <- tempfile()
scored <- tempfile()
with_our_lists(filterCommonGenes)(path("estimate_input.tsv"), sorted, id = "GeneSymbol")
with_our_lists(estimateScore)(sorted, scored, platform = "affymetrix")
scores <- t(read.delim(scored, skip = 2)[samples])
colnames(scores) <- c("stromal", "immune", "estimate", "purity")
save(data.frame(sample = samples, scores), "estimate_scores.tsv")
