"""Delivery of alerts: `routes` says where, `courier` takes them there."""
