"""Chat logs as people have them, read into turns. One small reader a format; `formats` tells which one fits."""
