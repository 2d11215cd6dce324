package main

import "time"

const timeout = 5 * time.Second
const retries = 1
