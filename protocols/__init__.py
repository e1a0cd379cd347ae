"""What every part agrees on: typed data, with no devices and no windows."""
