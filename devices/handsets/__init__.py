"""The buttons of hand microphones and pedals that speak HID, and send no keys."""
