apiVersion: v2
name: reel
description: Records IP cameras and plays any moment back
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.29.0-0"
