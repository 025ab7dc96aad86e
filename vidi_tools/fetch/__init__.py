"""Put every clip on disk."""
