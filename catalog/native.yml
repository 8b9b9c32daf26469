---
# What Python packages need of the host and cannot declare. tfrig supplies it from conda-forge.

# A soname that a wheel links and does not hold -> the conda package that has it. tfrig reads each locked wheel for these.
# glibc, libstdc++ and zlib are not here: every host has them, or the environment's Python does.
libraries:
  libGL.so.1: libgl
  libGLX.so.0: libglx
  libEGL.so.1: libegl
  libOpenGL.so.0: libopengl
  libGLU.so.1: libglu
  libglib-2.0.so.0: libglib
  libgthread-2.0.so.0: libglib
  libgobject-2.0.so.0: libglib
  libgio-2.0.so.0: libglib
  libgmodule-2.0.so.0: libglib
  libgomp.so.1: libgomp
  libatomic.so.1: libgcc
  libgfortran.so.5: libgfortran5
  libexpat.so.1: libexpat
  libuuid.so.1: libuuid
  libsndfile.so.1: libsndfile
  libasound.so.2: alsa-lib
  libportaudio.so: portaudio
  libmagic.so.1: libmagic
  libcairo.so.2: cairo
  libzbar.so.0: zbar
  libusb-1.0.so.0: libusb
  libdbus-1.so.3: dbus
  libfontconfig.so.1: fontconfig
  libfreetype.so.6: freetype
  libgssapi_krb5.so.2: krb5
  libX11.so.6: xorg-libx11
  libX11-xcb.so.1: xorg-libx11
  libXext.so.6: xorg-libxext
  libXrender.so.1: xorg-libxrender
  libXi.so.6: xorg-libxi
  libXt.so.6: xorg-libxt
  libXrandr.so.2: xorg-libxrandr
  libXcursor.so.1: xorg-libxcursor
  libXfixes.so.3: xorg-libxfixes
  libXinerama.so.1: xorg-libxinerama
  libSM.so.6: xorg-libsm
  libICE.so.6: xorg-libice
  libxcb.so.1: libxcb
  libxcb-cursor.so.0: xcb-util-cursor
  libxcb-icccm.so.4: xcb-util-wm
  libxcb-image.so.0: xcb-util-image
  libxcb-keysyms.so.1: xcb-util-keysyms
  libxcb-render-util.so.0: xcb-util-renderutil
  libxkbcommon.so.0: libxkbcommon
  libxkbcommon-x11.so.0: libxkbcommon

# What no wheel shows: the conda package whose `program` these packages run, or the `library` that they open by name.
# With `unless_compiled`, a wheel for one platform holds the library itself.
needs:
  - {program: ffmpeg, packages: [spleeter, ffmpeg-python, ffmpy, pydub, scikit-video, sk-video, openai-whisper]}
  - {program: graphviz, packages: [pydot, pydot-ng, pydotplus, graphviz]}
  - {program: libprotobuf,
     packages: [object-detection, tf-object-detection, tensorflow-object-detection-api, mypy-protobuf]}
  - {program: poppler, packages: [pdf2image]}
  - {program: sox, packages: [sox]}
  - {program: tesseract, packages: [pytesseract]}
  - {program: pandoc, packages: [pypandoc]}
  - {library: libsndfile.so.1, packages: [soundfile, pysoundfile], unless_compiled: true}
  - {library: libportaudio.so, packages: [sounddevice]}
  - {library: libmagic.so.1, packages: [python-magic]}
  - {library: libcairo.so.2, packages: [cairocffi]}
  - {library: libzbar.so.0, packages: [pyzbar]}
  - {library: libGL.so.1, packages: [pyopengl, pyglet]}
  - {library: libGLU.so.1, packages: [pyopengl, pyglet]}

# A conda package -> the shell commands with which its check uses it, in an empty directory.
uses:
  ffmpeg: ffmpeg -nostdin -v error -f lavfi -i anullsrc -t 0.1 quiet.wav && ffprobe -v error quiet.wav
  graphviz: echo 'digraph { a -> b }' | dot -Tpng -o graph.png && test -s graph.png
  libprotobuf: >-
    echo 'syntax = "proto3"; message Point { int32 x = 1; }' > point.proto && protoc --python_out=. point.proto &&
    python -c 'import point_pb2; assert point_pb2.Point(x=1).SerializeToString()'
  pandoc: echo '*word*' | pandoc --to html | grep -q '<em>'
  poppler: pdftoppm -v && pdfinfo -v
  sox: sox -n -r 8000 tone.wav synth 0.1 sine 440 && test -s tone.wav
  tesseract: tesseract --list-langs | grep -q eng

# A header that a source package includes -> the conda package that has it, and its library.
headers:
  zlib.h: [zlib, libz.so.1]
  bzlib.h: [bzip2, libbz2.so.1.0]
  lzma.h: [liblzma-devel, liblzma.so.5]
  portaudio.h: [portaudio, libportaudio.so]
  sndfile.h: [libsndfile, libsndfile.so.1]
