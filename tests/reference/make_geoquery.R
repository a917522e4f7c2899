# Sizes and position-weighted sums of GEO's native files, as GEOquery reads them.
# Run from this folder: Rscript make_geoquery.R MIRROR
suppressMessages(library(GEOquery))
read <- function(file) getGEO(filename = file.path(commandArgs(TRUE)[1], file), getGPL = FALSE)
summarise <- function(file, table, by_row) data.frame(file, rows = nrow(table), columns = ncol(table), weighted = sum(as.numeric(by_row) * seq_along(by_row)))
lengths_of <- function(symbols) nchar(trimws(ifelse(is.na(symbols), "", symbols)))
series <- exprs(read("formats/GSE42872_series_matrix.txt.gz"))
sample <- Table(read("formats/GSM11805.txt.gz"))["VALUE"]
gpl96 <- Table(read("annotation/GPL96.txt.gz"))
gpl97 <- Table(read("formats/GPL97.annot.gz"))
write.csv(rbind(
  summarise("GSE42872", series, rowSums(series)), summarise("GSM11805", sample, sample$VALUE),
  summarise("GPL96", gpl96, lengths_of(gpl96$`Gene Symbol`)), summarise("GPL97", gpl97, lengths_of(gpl97$`Gene symbol`))
), "r/geoquery.csv", row.names = FALSE)
