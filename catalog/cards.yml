---
# The cards of each compute capability and gfx target, so that declared hardware can give a GPU by its name.
# A name that a user types matches a card if it has the card's model: its word with digits, or `titan`. Up to three
# letters may follow the model, as in V100S. Of the matching cards, those that share the most words with the typed name
# win. So words such as Tesla, Ti and 80GB need no entry.

cards:
  nvidia:
    "2.0": [Quadro 2000, Quadro 4000, Quadro 5000, Quadro 6000]
    "3.0": [K10, K420, K520, K600, K2000, K4000, K4200, K5000, GTX 650, GTX 660, GTX 670, GTX 680, GTX 690, GTX 760,
            GTX 770, GTX 780M]
    "3.5": [K20, K40, K5200, K6000, GTX 780, GTX TITAN, GTX TITAN Black, GTX TITAN Z]
    "3.7": [K80]
    "5.0": [M10, K620, K1200, K2200, M1000M, M1200, M2000M, GTX 750, GTX 950M, GTX 960M, GTX 950A, GTX 960A, MX110,
            MX130]
    "5.2": [M4, M6, M40, M60, M2000, M2200, M4000, M5000, M6000, GTX 950, GTX 960, GTX 970, GTX 980, GTX TITAN X]
    "6.0": [P100, GP100]
    "6.1": [P4, P6, P40, P400, P600, P620, P1000, P2000, P2200, P4000, P5000, P6000, GT 1030, GTX 1050, GTX 1060,
            GTX 1070, GTX 1080, TITAN X Pascal, TITAN Xp, MX150, MX250, MX350]
    "7.0": [V100, GV100, TITAN V]
    "7.5": [T4, T10, T400, T500, T550, T600, T1000, T1200, T2000, GTX 1630, GTX 1650, GTX 1660, RTX 2060, RTX 2070,
            RTX 2080, TITAN RTX, Quadro RTX 3000, Quadro RTX 4000, Quadro RTX 5000, Quadro RTX 6000, Quadro RTX 8000,
            MX450, MX550]
    "8.0": [A30, A100, A800, AX800]
    "8.6": [A2, A10, A16, A40, A400, A500, A1000, A2000, A3000, A4000, A4500, A5000, A5500, A6000, RTX 2050, RTX 3050,
            RTX 3060, RTX 3070, RTX 3080, RTX 3090, MX570]
    "8.9": [L2, L4, L20, L40, RTX 3050 A, RTX 4050, RTX 4060, RTX 4070, RTX 4080, RTX 4090, RTX 500 Ada,
            RTX 1000 Ada, RTX 2000 Ada, RTX 3000 Ada, RTX 3500 Ada, RTX 4000 Ada, RTX 4500 Ada, RTX 5000 Ada,
            RTX 5880 Ada, RTX 6000 Ada]
    "9.0": [H20, H100, H200, H800, GH200]
    "10.0": [B100, B200, GB200]
    "10.3": [B300, GB300]
    "12.0": [RTX 5050, RTX 5060, RTX 5070, RTX 5080, RTX 5090, RTX 6000D, RTX PRO 500 Blackwell, RTX PRO 1000 Blackwell,
             RTX PRO 2000 Blackwell, RTX PRO 3000 Blackwell, RTX PRO 4000 Blackwell, RTX PRO 4500 Blackwell,
             RTX PRO 5000 Blackwell, RTX PRO 6000 Blackwell]
    "12.1": [GB10, DGX Spark]
  amd:
    gfx900: [MI25, RX Vega 56, RX Vega 64]
    gfx906: [MI50, MI60, Radeon VII]
    gfx908: [MI100]
    gfx90a: [MI210, MI250]
    gfx942: [MI300, MI308, MI325]
    gfx950: [MI350, MI355]
    gfx1010: [RX 5600, RX 5700, W5700]
    gfx1030: [RX 6800, RX 6900, RX 6950, W6800, V620]
    gfx1031: [RX 6700, RX 6750, RX 6800M, RX 6850M]
    gfx1032: [RX 6600, RX 6600M, RX 6650, RX 6700S, RX 6800S, W6600]
    gfx1034: [RX 6400, RX 6500]
    gfx1100: [RX 7900, RX 7900M, W7800, W7900]
    gfx1101: [RX 7700, RX 7800, W7700, V710]
    gfx1102: [RX 7600, RX 7700S, W7500, W7600]
    gfx1103: [Radeon 780M]
    gfx1150: [Radeon 890M]
    gfx1151: [Radeon 8060S]
    gfx1200: [RX 9060]
    gfx1201: [RX 9070, R9700]

# The cards and the types of machine that come only with an Arm CPU.
arm: [GH200, GB200, GB300, GB10, DGX Spark, g5g]

# The card in each machine type of AWS and Google Cloud whose own name does not say it.
# A typed name matches a machine if it has all of the machine's words.
machines:
  {p2: K80, p3: V100, p3dn: V100, p4d: A100, p4de: A100, p5: H100, p5e: H200, p5en: H200, g3: M60, g3s: M60, g4dn: T4,
   g5: A10, g5g: T4, g6: L4, gr6: L4, g6e: L40, g7e: RTX PRO 6000 Blackwell, p6 b200: B200, p6 b300: B300,
   a2 highgpu: A100, a2 megagpu: A100,
   a2 ultragpu: A100, a3 highgpu: H100, a3 megagpu: H100, a3 edgegpu: H100, a3 ultragpu: H200, a4 highgpu: B200,
   a4x highgpu: GB200, p6e gb200: GB200, g2 standard: L4, g4 standard: RTX PRO 6000 Blackwell}
