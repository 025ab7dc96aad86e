"""What baselines learn with: fine-tuning, SVMs, score fusion and training on several GPUs."""
