export function isFolder(path: string): boolean {
  return path.endsWith("/");
}

export function absolutePath(project: string, path: string): string {
  return /^([\\/]|[a-z]:)/i.test(path) ? path : `${project}/${path}`;
}

export function relativePath(project: string, path: string): string {
  if (path === project) return ".";
  return path.startsWith(`${project}/`) ? path.slice(project.length + 1) : path;
}

export function splitPath(path: string): { folder: string; name: string } {
  const cut = path.search(/[^\\/]*[\\/]?$/);
  return { folder: path.slice(0, cut), name: path.slice(cut) };
}

/** The extension, or the whole name of a file such as a Makefile. */
export function languageOf(path: string): string {
  return splitPath(path).name.split(".").at(-1)?.toLowerCase() ?? "";
}
