---
# Names in people's dependency files that cannot be installed as they stand on a Linux host.

# A line for one of these says which TensorFlow the project had. `series` is for a name that says so itself.
tensorflow:
  - {pattern: tensorflow-(intel|macos|aarch64|directml)}
  - {pattern: 'tf-nightly(-gpu)?-2-0-preview', series: "2.0"}
  - {pattern: 'tf-nightly(-gpu|-cpu|-intel|-macos|-cpu-aws)?', is_nightly: true}
# A nightly TensorFlow brings these. The release that takes its place brings its own.
with_a_nightly: (tb|tf-estimator|keras|tf-keras)-nightly|tensorflow-estimator-2-0-preview

# What PyPI has under each of these names is empty, or only says to install the other.
renamed:
  pil: pillow
  pytorch: torch
  skimage: scikit-image
  sklearn: scikit-learn

# A reason -> the names. A lock also leaves out any other package of which the index has only another system's wheels.
other_systems:
  they are for Windows: >-
    pywin32|pypiwin32|pywinpty|windows-curses|wmi|comtypes|pyreadline3?|python-magic-bin|tensorflow-directml-plugin|
    twisted-iocpsupport|menuinst
  they are for macOS: pyobjc(-.*)?|tensorflow-metal|tensorflow-deps
  they are parts of Ubuntu or of conda, which pip lists and cannot install: >-
    python-apt|apturl|cloud-init|command-not-found|cupshelpers|distro-info|language-selector|ubuntu-.*|ufw|
    unattended-upgrades|usb-creator|xkit|conda|conda-(build|verify|env)|anaconda-(client|navigator)|navigator-updater
