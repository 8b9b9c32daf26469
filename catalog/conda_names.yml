---
# For an environment.yml, or a list of conda's. A Python package comes from PyPI, and any other from conda-forge.
# conda_python_packages.txt has the well-known Python packages. Any other name is looked up on conda-forge.
# A package's name in conda -> its name on PyPI. These win over `published`, which lacks them.
on_pypi:
  tensorflow: tensorflow
  tensorflow-base: tensorflow
  tensorflow-cpu: tensorflow-cpu
  tensorflow-eigen: tensorflow
  tensorflow-gpu: tensorflow-gpu
  tensorflow-mkl: intel-tensorflow
  brotli-python: brotli
  keras-base: keras
  keras-gpu: keras
  numpy-base: numpy
  opencv: opencv-python-headless
  py-opencv: opencv-python-headless
  py-xgboost: xgboost
  pyqt: pyqt5
  python-kaleido: kaleido
  python-lmdb: lmdb
  pytorch-cpu: torch
  pytorch-gpu: torch
  ruamel_yaml: ruamel-yaml

# A reason -> the names.
left_out:
  tfrig chooses the GPU's libraries: >-
    cudatoolkit(-dev)?|cuda(-.*)?|cudnn|cupti|nccl|tensorrt|nvcc_.*|pytorch-cuda|libcu(blas|fft|rand|solver|sparse|dnn).*
  each environment has its own: pip|python_abi
  they serve conda's builds, and wheels bring their own: >-
    _.*|mkl([-_].*)?|intel-openmp|blas|nomkl|cpuonly|glib|sip|pyqt(5-sip|-impl|chart|webengine)|conda(-.*)?|anaconda

# These stay out of a dependency file only. Space in their patterns does not count.
not_from_files:
  tfrig has its own toolchain: >-
    (gcc|gxx|gfortran|binutils|ld|sysroot|kernel-headers|clang|clangxx)(_impl)?(_linux-.*)?|(c|cxx|fortran)-compiler|compilers|
    lib(gcc|stdcxx|gfortran|gomp|cxx|llvm|clang|sanitizer).*|llvm-openmp|llvm(dev|-tools)
  they are base libraries, which Python and the wheels bring along: >-
    (lib)?(zlib|sqlite|expat|uuid|edit|nsl|ffi|lzma|xcrypt|mpdec|iconv|curl|ssh2|nghttp2|ev|xml2|xslt|sodium|deflate|aec)(-\d+)?|
    openssl|ca-certificates|ncurses|readline|tk|xz|bzip2|zstd|lz4-c|snappy|tzdata|icu|krb5|keyutils|c-ares|pcre2?|gettext|yaml|
    zeromq|gmp|mpfr|mpc|tbb|re2|blosc|c-blosc2?|(lib)?(openblas|c?blas|lapacke?)|hdf[45]|(lib)?(abseil|grpc)(-cpp)?|libprotobuf|
    libbrotli.*|brotli(-bin)?|(lib)?jpeg(-turbo)?|lib(png|tiff|webp|webp-base|xcb|glib|xkbcommon|event|pq)|giflib|lcms2|lerc|openjpeg|
    (lib)?freetype6?|fontconfig|fonts?-.*|pixman|harfbuzz|graphite2|fribidi|qt\d?(-.*)?|dbus|gstreamer|gst-plugins-.*|xorg-.*|
    pthread-stubs|mysql-(common|libs)|nspr|nss|aws-c-.*|aws-checksums|aws-(crt|sdk)-cpp|s2n|flatbuffers
  they are for Windows or macOS: >-
    vc|vc14_runtime|vcomp14|vs\d{4}_.*|ucrt|icc_rt|m2w64-.*|msys2-.*|wincertstore|win_inet_pton|winpty|pywin.*|pyreadline3?|
    console_shortcut|powershell_shortcut|menuinst|appnope|python\.app|pyobjc.*|tensorflow-deps
# These depend on Python, and are programs all the same. PyPI may have a stranger's package of the same name.
programs: [gdb, gobject-introspection, neovim, nvim, swig, vim, zbar]
# `python -m tools.conda_names` writes the rest of this file from the mapping of conda-forge's bot,
# as conda-pypi 0.13.1 (MIT licence) has it.
published:
  analytics-python: segment-analytics-python
  arch-py: arch
  asap: asap3
  bake: bake-cli
  birdy: birdhouse-birdy
  boruta_py: boruta
  bowtie-py: bowtie
  bullet-python: bullet
  chi2comb-py: chi2comb
  cockroachdb-python: cockroachdb
  dask-core: dask
  datadotworld-py: datadotworld
  dave: usedave
  decoupler-py: decoupler
  delegator: delegator-py
  docker-py: docker
  duet-python: duet
  edgedb-python: edgedb
  eppy-core: eppy
  esprima-python: esprima
  fileinspector: python-fileinspector
  freud: freud-analysis
  gitflow: nu-gitflow
  gnupg-py: gnupg
  h2o-py: h2o
  h3-py: h3
  hjson-py: hjson
  i-pi: ipi
  lazrs-python: lazrs
  libsvm-python: libsvm
  liknorm-py: liknorm
  matplotlib-base: matplotlib
  meshcat-python: meshcat
  mesmer: mesmer-emulator
  msgpack-python: msgpack
  mt940: mt-940
  nvidia-ml: nvidia-ml-py3
  oliver: stjudecloud-oliver
  openmesh-python: openmesh
  pandera-core: pandera
  parquet-python: parquet
  perspective: perspective-python
  pink: pin-pink
  polaris: polaris-lib
  pseudorandom: python-pseudorandom
  py-bash-completion: bash-completion
  py-bgzip: bgzip
  py-openalpr: openalpr
  pyam: pyam-iamc
  pycrlibm: crlibm
  pycycle: om-pycycle
  pyfai-base: pyfai
  pygaze: python-pygaze
  pyglfw: glfw
  pyglpk: glpk
  pyhunspell: hunspell
  pyjuliacall: juliacall
  pyjuliapkg: juliapkg
  pyjuliaup: juliaup
  pykrb5: krb5
  pymca: pymca5
  pynco: nco
  pyribs-base: ribs
  pysoundcard: soundcard
  pysoundfile: soundfile
  pytables: tables
  python-annoy: annoy
  python-asana: asana
  python-backtrace: backtrace
  python-blosc: blosc
  python-blosc2: blosc2
  python-build: build
  python-cdo: cdo
  python-cityhash: cityhash
  python-couchdb: couchdb
  python-cufflinks: cufflinks
  python-dashing: dashing
  python-devtools: devtools
  python-dremio-client: dremio-client
  python-duckdb: duckdb
  python-fastjsonschema: fastjsonschema
  python-flatbuffers: flatbuffers
  python-geotiff: geotiff
  python-graphviz: graphviz
  python-gssapi: gssapi
  python-hdfs: hdfs
  python-icc: icc
  python-igraph: igraph
  python-installer: installer
  python-isal: isal
  python-jsii: jsii
  python-kerberos: kerberos
  python-kubernetes: kubernetes
  python-leveldb: leveldb
  python-libaio: libaio
  python-libarchive-c: libarchive-c
  python-lrcalc: lrcalc
  python-mss: mss
  python-neo: neo
  python-node-semver: node-semver
  python-paragraph: paragraph
  python-patch: patch
  python-pdfkit: pdfkit
  python-planarity: planarity
  python-primesieve: primesieve
  python-quickjs: quickjs
  python-relion: relion
  python-selinux: selinux
  python-sounddevice: sounddevice
  python-stratify: stratify
  python-substrait: substrait
  python-suitesparse-graphblas: suitesparse-graphblas
  python-systemd: systemd-python
  python-termstyle: termstyle
  python-tzdata: tzdata
  python-wget: wget
  python-xxhash: xxhash
  python-zlib-ng: zlib-ng
  python-zstd: zstd
  pytorch: torch
  pytorch_cluster: torch-cluster
  pytorch_geometric: torch-geometric
  pytorch_sparse: torch-sparse
  pytorch_spline_conv: torch-spline-conv
  pywebp: webp
  qdatamatrix: python-qdatamatrix
  qnotifications: python-qnotifications
  qtconsole-base: qtconsole
  quaternion: numpy-quaternion
  quetz: quetz-server
  ray-core: ray
  rbc: rbc-project
  redis-py: redis
  seaborn-base: seaborn
  segment-anything: segment-anything-py
  seispy: python-seispy
  soxr-python: soxr
  ssl_match_hostname: backports-ssl-match-hostname
  superset: apache-superset
  tiledb-py: tiledb
  typst-py: typst
  virtue: virtue-skill
  wgpu-py: wgpu
  yggdrasil: yggdrasil-framework
  yodatools: yoda-tools
  zerorpc-python: zerorpc
