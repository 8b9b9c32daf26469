"""Where files come from: PyPI, conda-forge, apt repositories, git, URLs and local files."""
