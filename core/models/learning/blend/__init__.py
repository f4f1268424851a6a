"""The blend: GWR, boosting and the nearest rows, combined by how well each predicts held-out rows."""
