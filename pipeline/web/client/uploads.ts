/** What is sent in one request. */
export interface Upload {
  name: string;
  size: number;
  body(): Promise<Blob>;
}

const SHAPEFILE_PART = /\.(shp|shx|dbf|prj|cpg|qpj|qmd|qix|fix|sbn|sbx|shp\.xml)$/i;

/** Each file by itself, but a Shapefile's parts as one archive, since they mean nothing apart. */
export function uploadsOf(files: File[]): Upload[] {
  const stemOf = ({ name }: File): string => name.replace(SHAPEFILE_PART, '');
  const isMain = ({ name }: File): boolean => /\.shp$/i.test(name);
  return files.flatMap((file) => {
    const parts = files.filter((other) => SHAPEFILE_PART.test(other.name) && stemOf(other) === stemOf(file));
    if (!parts.includes(file) || !parts.some(isMain))
      return { name: file.name, size: file.size, body: async () => file };
    const size = parts.reduce((total, part) => total + part.size, 0);
    return isMain(file) ? { name: file.name, size, body: () => zipped(parts) } : [];
  });
}

async function zipped(parts: File[]): Promise<Blob> {
  const { zipSync } = await import('fflate');
  const members = parts.map(async (part) => [part.name, new Uint8Array(await part.arrayBuffer())]);
  const archive = zipSync(Object.fromEntries(await Promise.all(members)), { level: 0 });
  return new Blob([archive as Uint8Array<ArrayBuffer>]);
}
