"""Makes memtether/assets/proposals/weights.npz. See training/README.md."""
