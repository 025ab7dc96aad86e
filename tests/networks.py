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
