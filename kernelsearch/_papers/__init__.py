"""Two papers' experiments, run afresh. The study files hold protocols and published figures."""
