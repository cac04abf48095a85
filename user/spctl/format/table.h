/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Every format, in the order of --help. FORMAT(x) stands for the struct format_x of its file. */
/* clang-format off */
FORMAT(tree)
FORMAT(top)
FORMAT(lines)
FORMAT(groups)
FORMAT(timeline)
FORMAT(folded)
FORMAT(pprof)
FORMAT(otlp)
FORMAT(html)
FORMAT(svg)
FORMAT(firefox)
FORMAT(chrome)
FORMAT(labels)
FORMAT(requests)
FORMAT(markup)
FORMAT(markup_all)
FORMAT(spans)
FORMAT(log)
FORMAT(ucx2)
FORMAT(ucx3)
/* clang-format on */
