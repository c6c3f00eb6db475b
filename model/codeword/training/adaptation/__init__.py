"""Fine-tune a trained model on reviewer verdicts."""
