"""Pretrained networks. Only this package and `bench` import torch, and only when they are used."""

SIGLIP = "google/siglip2-base-patch16-224"
SIGLIP_FRAMES = 4
