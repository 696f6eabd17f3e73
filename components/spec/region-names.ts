/** A region as the spec holds it. People and Azure's services write one region as `westus2`, `WestUS2` or `West US 2`. */
export function regionName(written: string): string {
  return written.toLowerCase().replaceAll(" ", "");
}

export function isRegion(written: string | undefined, region: string): boolean {
  return written !== undefined && regionName(written) === region;
}
