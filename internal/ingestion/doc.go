// Package ingestion holds only tests: they deploy the starter project to the sandbox, and run its procedure
// against APIs on loopback.
package ingestion
