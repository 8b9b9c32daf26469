---
# What each kind of GPU asks of the libraries.
#   cuda, cudnn:  versions with machine code that runs on it. Code for 8.0 also runs on 8.6, so this can be
#                 older than the card.
#   ptxas:        versions that can compile for it, as XLA must
#   tensorrt:     versions that accept it. TensorRT refuses a GPU that it does not know.
#   nccl:         versions with machine code for it, where some lack that
#   prefers:      versions that are tuned for it. A plan takes those if the wheel can use them.
#   driver:       the first driver branch that knows it
#   last_driver:  the last one, where NVIDIA has named it
#   chips:        prefixes of the chips' names in pci.ids; the longest match counts
nvidia:
  - {capability: "2.0", name: Fermi, cuda: "<9", cudnn: "<2", ptxas: "<9", tensorrt: "<2",
     driver: 256, last_driver: 390, chips: [GF]}
  - {capability: "3.0", name: Kepler, cuda: "<11", cudnn: "<8.5", ptxas: "<11", tensorrt: "<8",
     driver: 304, last_driver: 470, chips: [GK10]}
  - {capability: "3.5", name: Kepler, cuda: "<12", cudnn: "<8.9", ptxas: "<12", tensorrt: "<8.6",
     driver: 319, last_driver: 470, chips: [GK11, GK18, GK208]}
  - {capability: "3.7", name: Kepler, cuda: "<12", cudnn: "<8.9", ptxas: "<12", tensorrt: "<8.6",
     driver: 340, last_driver: 470, chips: [GK210]}
  # cuDNN 9.11 dropped Maxwell, Pascal and Volta.
  - {capability: "5.0", name: Maxwell, cuda: "<13", cudnn: "<9.11", ptxas: "<13", tensorrt: "<8.6",
     driver: 340, last_driver: 580, chips: [GM10]}
  - {capability: "5.2", name: Maxwell, cuda: "<13", cudnn: "<9.11", ptxas: "<13", tensorrt: "<8.6",
     driver: 346, last_driver: 580, chips: [GM20]}
  - {capability: "6.0", name: Pascal, cuda: ">=8,<13", cudnn: "<9.11", ptxas: ">=8,<13", tensorrt: "<10",
     driver: 367, last_driver: 580, chips: [GP100]}
  - {capability: "6.1", name: Pascal, cuda: ">=8,<13", cudnn: "<9.11", ptxas: ">=8,<13", tensorrt: "<10",
     driver: 367, last_driver: 580, chips: [GP10]}
  - {capability: "7.0", name: Volta, cuda: ">=9,<13", cudnn: ">=7,<9.11", ptxas: ">=9,<13", tensorrt: ">=4,<10.5",
     driver: 384, last_driver: 580, chips: [GV10]}
  - {capability: "7.5", name: Turing, cuda: ">=9", cudnn: ">=7", ptxas: ">=10", tensorrt: ">=5",
     driver: 410, chips: [TU1]}
  - {capability: "8.0", name: Ampere, cuda: ">=11", cudnn: ">=8", ptxas: ">=11", tensorrt: ">=7.1",
     driver: 450, chips: [GA100]}
  - {capability: "8.6", name: Ampere, cuda: ">=11", cudnn: ">=8", ptxas: ">=11.1", tensorrt: ">=7.2.1",
     driver: 455, chips: [GA10]}
  - {capability: "8.9", name: Ada, cuda: ">=11", cudnn: ">=8", ptxas: ">=11.8", tensorrt: ">=8.5",
     prefers: {cuda: ">=11.8", cudnn: ">=8.6"}, driver: 520, chips: [AD10]}
  - {capability: "9.0", name: Hopper, cuda: ">=11.8", cudnn: ">=8.6", ptxas: ">=11.8", tensorrt: ">=8.5",
     driver: 520, chips: [GH10]}
  - {capability: "10.0", name: Blackwell, cuda: ">=12.8", cudnn: ">=9.7", ptxas: ">=12.8", tensorrt: ">=10.8",
     nccl: ">=2.26.5", driver: 570, chips: [GB100, GB102]}
  - {capability: "10.3", name: Blackwell, cuda: ">=12.8", cudnn: ">=9.7", ptxas: ">=12.9", tensorrt: ">=10.8",
     nccl: ">=2.26.5", prefers: {cuda: ">=12.9", cudnn: ">=9.11"}, driver: 575, chips: [GB11]}
  - {capability: "12.0", name: Blackwell, cuda: ">=12.8", cudnn: ">=9.7", ptxas: ">=12.8", tensorrt: ">=10.8",
     nccl: ">=2.26.5", driver: 570, chips: [GB202, GB203, GB205, GB206, GB207]}
  - {capability: "12.1", name: Blackwell, cuda: ">=12.8", cudnn: ">=9.7", ptxas: ">=12.9", tensorrt: ">=10.8",
     nccl: ">=2.26.5", prefers: {cuda: ">=12.9"}, driver: 580, chips: [GB20B]}
