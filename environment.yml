name: orbitd
channels:
  - conda-forge
dependencies:
  # Building
  - gcc=14
  - gxx=14
  - cmake=4
  - ninja=1
  - pkg-config=0.29
  - clang-tools=22
  - clang-format=22
  - clang-22=22
  # The node
  - dcmtk=3.7.0
  - libtorch=2.13.*=cpu*
  - libuv=1.52
  - libsqlite>=3.51.3,<4
  - openjpeg=2.5
  - openssl=3
  - zlib=1.3
  - zlib-ng=2.3
  - libxml2-devel=2.15
  - jansson=2.15
  - yaml=0.2.5
  - libmicrohttpd=1.0
  - cairo=1.18
  - expat=2
  - glib=2.90
  - font-ttf-dejavu-sans-mono=2.37
  # Training and tests
  - python=3.12
  - pytorch-cpu=2.13
  - numpy=2.5
  - scipy=1.18
  - matplotlib-base=3.11
  - nibabel=5.4
  - h5py=3.16
  - gdcm=3.2
  - cmocka=2.0
  - pytest=9.1
  - pytest-xdist=3.8
  - pydicom=3.0
  - pynetdicom=3.0
  - nodejs=24
  - ruff=0.16
  - mypy=1.20
