// Tests spawn servers that inherit this environment. A developer's own settings would point those at a
// real cluster, data folder or SMS account. Cluster tests get their servers from `clusterEnvironment`.
for (const name of Object.keys(process.env)) {
  if (name.startsWith('FENCELINE_')) delete process.env[name];
}
