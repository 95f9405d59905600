"""Files, unsaved buffers, positions, snapshots, trust and git. Must not know what a claim is."""
