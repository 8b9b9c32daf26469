---
name: Tests

"on":
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  suite:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - name: Make room for CUDA
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/ghc
      - name: Lint and test, on Debian
        run: sudo apt-get install --yes debian-archive-keyring && sudo .ci/run

  ubuntu:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        ubuntu: ["20.04", "22.04", "24.04", "26.04"]
        # The scenario `driver` installs Debian's packages.
        scenario: ["default and whole", "cuda and whole", "lifecycle and whole", components, build, fleet]
    env:
      CI: "true"
      TFRIG_TEST_IMAGE: tfrig-test:ubuntu
      UBUNTU: ${{ matrix.ubuntu }}
      SCENARIO: ${{ matrix.scenario }}
    steps:
      - uses: actions/checkout@v4
      - name: Make room for CUDA
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/ghc
      - name: Make an image with the system's Python and no pip
        run: |
          docker build --tag "$TFRIG_TEST_IMAGE" - <<END
          FROM ubuntu:$UBUNTU
          RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends python3 ca-certificates
          END
      - name: Run the scenario
        run: ./run test tests/containers/test_molecule.py -m '' -k "$SCENARIO"
