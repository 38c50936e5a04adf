#!/usr/bin/env Rscript
# From a results file to a data frame to a plot. It needs the package ncdf4.
#
#   Rscript response.R FILE METRIC PLOT.pdf
#
# Or source() it, and call read_estimates and plot_response yourself.

# A row for each point and metric. The attribute "factors" names the factors' columns.
read_estimates <- function(path) {
  file <- ncdf4::nc_open(path)
  on.exit(ncdf4::nc_close(file))
  read <- function(name) {
    values <- as.vector(ncdf4::ncvar_get(file, name))
    if (is.character(values)) Encoding(values) <- "UTF-8"
    values
  }
  coordinates <- ncdf4::ncatt_get(file, "estimate", "coordinates")
  factors <- if (coordinates$hasatt) strsplit(coordinates$value, " ")[[1]] else character()
  metrics <- read("metric")

  # R sees the axes in reverse, so the metric varies fastest.
  columns <- lapply(c("point", factors), function(name) rep(read(name), each = length(metrics)))
  frame <- data.frame(setNames(columns, c("point", factors)), metric = metrics, check.names = FALSE)
  for (name in c("estimate", "ci_low", "ci_high", "n_replications")) frame[[name]] <- read(name)
  structure(frame, factors = factors)
}

# The metric against x, with a curve for each combination of the factors in `by`.
plot_response <- function(frame, metric, x = attr(frame, "factors")[1],
                          by = setdiff(attr(frame, "factors"), x)) {
  if (is.na(x)) stop("the study has no factors to plot against", call. = FALSE)
  rows <- frame[frame$metric == metric, ]
  if (!any(is.finite(rows$estimate))) stop("the file has no estimate of ", metric, call. = FALSE)
  is_named <- !all(is.finite(rows[[x]]))
  levels <- unique(rows[[x]])
  place <- if (is_named) match(rows[[x]], levels) else rows[[x]]
  names <- do.call(paste, c(lapply(by, function(name) paste(name, "=", rows[[name]])), sep = ", "))
  curves <- if (length(by)) split(seq_along(place), factor(names, unique(names))) else list()
  # Scattered points share no levels, so nothing joins them.
  is_grid <- length(curves) < nrow(rows)
  if (!length(curves) || !is_grid) curves <- list(seq_along(place))

  limits <- range(rows[c("estimate", "ci_low", "ci_high")], finite = TRUE)
  plot(range(place), limits, type = "n", xlab = x, ylab = metric, xaxt = if (is_named) "n" else "s")
  if (is_named) axis(1, seq_along(levels), levels)
  for (colour in seq_along(curves)) {
    own <- curves[[colour]][order(place[curves[[colour]]])]
    segments(place[own], rows$ci_low[own], y1 = rows$ci_high[own], col = colour)
    lines(place[own], rows$estimate[own], type = if (is_grid) "o" else "p", pch = 20, col = colour)
  }
  if (length(curves) > 1) legend("topleft", names(curves), col = seq_along(curves), lty = 1)
}

if (sys.nframe() == 0) {
  arguments <- commandArgs(trailingOnly = TRUE)
  if (length(arguments) != 3) stop("usage: Rscript response.R FILE METRIC PLOT.pdf", call. = FALSE)
  if (!endsWith(arguments[3], ".pdf")) stop("the plot's name must end in .pdf", call. = FALSE)
  frame <- read_estimates(arguments[1])
  print(frame[frame$metric == arguments[2], ], row.names = FALSE)
  cairo_pdf(arguments[3], width = 7, height = 4.5)
  plot_response(frame, arguments[2])
  invisible(dev.off())
}
