---
# Pythons for `tfrig_python: auto`, best first. 3.12 leads because the most packages have wheels for it.
pythons: ["3.12", "3.11", "3.10", "3.13", "3.14", "3.9", "3.8", "3.7", "3.6"]

# The programs that fill a host's store. They are locked and hashed like everything else.
installers:
  uv: {source: pypi, version: 0.13.15}
  micromamba: {source: conda, version: 2.9.0}

# The dependencies of packages that exist only as source, so that their setup.py need not run on the controller.
source_packages:
  - {name: seqeval, version: "1.2.2", requires-dist: [numpy>=1.14.0, scikit-learn>=0.21.3]}
  - {name: html5lib, version: "0.9999999", requires-dist: [six]}

# Only early versions of these have wheels, which uv would prefer to the newest.
always_source: [seqeval]

# For source packages that hold C or C++. What it writes runs with the libstdc++ and glibc of Ubuntu 20.04.
# Python.h includes crypt.h up to 3.10.
compiler: {"gxx_impl_{platform}": 10.4.0, "sysroot_{platform}": "2.17", libxcrypt: "4.4"}

# These have compiled wheels, and yet build from source with no compiler.
optional_extensions: [markupsafe, pyrsistent, pyyaml, simplejson, sqlalchemy, tornado, wrapt]

# A source package -> the bound on a build tool that it needs and does not declare.
build_bounds: {"pyyaml>=5.4,<6.0.1": cython<3}

# For declared hardware that names an OS and no glibc.
glibc:
  ubuntu-16.04: "2.23"
  ubuntu-18.04: "2.27"
  ubuntu-20.04: "2.31"
  ubuntu-22.04: "2.35"
  ubuntu-24.04: "2.39"
  ubuntu-26.04: "2.43"
  debian-11: "2.31"
  debian-12: "2.36"
  debian-13: "2.41"
  centos-7: "2.17"
  rhel-7: "2.17"
  centos-8: "2.28"
  rhel-8: "2.28"
  rocky-8: "2.28"
  almalinux-8: "2.28"
  centos-9: "2.34"
  rhel-9: "2.34"
  rocky-9: "2.34"
  almalinux-9: "2.34"
codenames:
  {xenial: ubuntu-16.04, bionic: ubuntu-18.04, focal: ubuntu-20.04, jammy: ubuntu-22.04, noble: ubuntu-24.04,
   resolute: ubuntu-26.04, bullseye: debian-11, bookworm: debian-12, trixie: debian-13}
