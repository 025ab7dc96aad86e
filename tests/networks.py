"""Tiny networks with random weights, saved as the real ones are."""

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

SMALL = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}
PICTURES = {"image_size": 32, "patch_size": 8}


def save(kind, config, folder):
    torch.manual_seed(0)
    kind(config).save_pretrained(folder)
    return folder


def tiny_dino(folder):
    return save(
        transformers.Dinov2Model, transformers.Dinov2Config(**SMALL, image_size=112), folder
    )


def tiny_vit(folder):
    config = transformers.ViTConfig(**SMALL, **PICTURES, initializer_range=0.1)
    return save(transformers.ViTForImageClassification, config, folder)


def tiny_timesformer(folder):
    config = transformers.TimesformerConfig(**SMALL, **PICTURES, initializer_range=0.1)
    torch.manual_seed(0)
    model = transformers.TimesformerForVideoClassification(config)
    for name, parameter in model.named_parameters():
        if "embeddings" in name or "bias" in name:  # These start at zero, which would hide a fault.
            torch.nn.init.normal_(parameter, std=0.2)
    model.save_pretrained(folder)
    return folder


def tiny_resnet(folder):
    config = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[16, 32], depths=[1, 1], layer_type="basic"
    )
    save(transformers.ResNetForImageClassification, config, folder)
    (folder / "preprocessor_config.json").write_text('{"size": 32}')
    return folder


def tiny_siglip(folder):
    words = ["<pad>", "<unk>", "fog", "flooded", "wildfire"]
    text = SMALL | {"vocab_size": len(words), "bos_token_id": 0, "eos_token_id": 0}
    save(
        transformers.SiglipModel,
        transformers.SiglipConfig(text_config=text, vision_config=SMALL | PICTURES),
        folder,
    )
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


VIDEO_FRAMES = 6
_TUBELETS = SMALL | {"image_size": 32, "num_frames": VIDEO_FRAMES, "initializer_range": 0.1}
_TEXT = SMALL | {"vocab_size": 4, "bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
_XCLIP_FUSION = {f"mit_{name}": value for name, value in SMALL.items()}
# For each kind of model: its class in transformers, and the settings of a tiny one.
HUB_MODELS = {
    "videomae": ("VideoMAEForVideoClassification", _TUBELETS | {"patch_size": 16}),
    "vivit": ("VivitForVideoClassification", _TUBELETS | {"tubelet_size": [2, 16, 16]}),
    "timesformer": ("TimesformerForVideoClassification", _TUBELETS | {"patch_size": 16}),
    "vjepa2": (
        "VJEPA2Model",
        {
            "crop_size": 32,
            "frames_per_clip": VIDEO_FRAMES,
            "hidden_size": 48,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "num_pooler_layers": 1,
            "pred_hidden_size": 24,
            "pred_num_hidden_layers": 1,
            "pred_num_attention_heads": 2,
        },
    ),
    "vit": ("ViTForImageClassification", SMALL | PICTURES),
    "convnext": (
        "ConvNextForImageClassification",
        {"image_size": 32, "num_stages": 2, "hidden_sizes": [8, 16], "depths": [1, 1]},
    ),
    "clip": ("CLIPModel", {"text_config": _TEXT, "vision_config": SMALL | PICTURES}),
    "xclip": (
        "XCLIPModel",
        {
            "text_config": _TEXT,
            "vision_config": SMALL | PICTURES | _XCLIP_FUSION | {"num_frames": VIDEO_FRAMES},
            "projection_dim": 32,
            "prompt_layers": 1,
        },
    ),
    "text": ("BertModel", SMALL | {"vocab_size": 4}),
}


def tiny_hub_model(kind, folder):
    """Save one of `HUB_MODELS`, with no processor."""
    class_name, settings = HUB_MODELS[kind]
    model_class = getattr(transformers, class_name)
    return save(model_class, model_class.config_class(**settings), folder)


def tiny_detector(folder):
    """It takes everything for a person."""
    labels = {"id2label": {0: "person"}, "label2id": {"person": 0}}
    config = transformers.YolosConfig(
        **SMALL, **labels, image_size=[32, 32], num_detection_tokens=2
    )
    torch.manual_seed(0)
    model = transformers.YolosForObjectDetection(config)
    model.class_labels_classifier.layers[-1].bias.data = torch.tensor([9.0, 0])
    model.save_pretrained(folder)
    return folder


def tiny_pose(folder):
    backbone = transformers.VitPoseBackboneConfig(
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        image_size=[64, 48],
        out_indices=[1],
    )
    config = transformers.VitPoseConfig(backbone_config=backbone, num_labels=17)
    return save(transformers.VitPoseForPoseEstimation, config, folder)


def disturb(model):
    """Add noise to every parameter, since those that start at 0 or 1 would hide a fault."""
    torch.manual_seed(0)
    for parameter in model.parameters():
        parameter.data = parameter.data + 0.1 * torch.randn_like(parameter)
    return model
