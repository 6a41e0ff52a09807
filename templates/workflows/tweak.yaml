description: One plan, one batch and one review. For wording or configuration in a few files.
extends: hotfix
suits: [bump, comment, config, readme, rename, tweak, typo, wording]
upgrade:
  to: sflow
  tasks: 4
  files: 4
  modules: 1
  paths:
    ["**/migrations", "**/*.sql", "**/*.proto", "**/*.graphql", "**/*.prisma", "**/schema.*", "**/openapi*", "**/api"]
