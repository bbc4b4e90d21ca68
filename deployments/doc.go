// Package deployments holds the image, the Helm chart, the plain manifests and
// the compose file; docs/deploy.md describes them. Its only code is their tests.
package deployments
