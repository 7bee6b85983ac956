"""Self-contained HTML pages: a study's report, and the reproduction of a paper."""
