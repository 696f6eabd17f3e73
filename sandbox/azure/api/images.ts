import type { Store } from "../../cloud/store";
import type { RestRequest, RestResponse } from "../../cloud/world";
import { nameOf, same } from "../ids";
import * as images from "../images";
import { refuse } from "../model";
import { ok, paged } from "./replies";

const notFound = (path: string): never => refuse("ResourceNotFound", `'${nameOf(path)}' was not found.`, 404);
const noSuchImage = (): never => refuse("NotFound", "Artifact: VMImage was not found.", 404);

function offerAt(path: string): { urn: string; location?: string } {
  const [location, , publisher, , , , offer, , sku] = path.split("/").slice(-9);
  return { urn: `${publisher}:${offer}:${sku}`, location };
}

/** This listing is a bare array. */
export function listMarketplaceVersions(store: Store, _: RestRequest, path: string): RestResponse {
  const [{ urn, location }, name] = [offerAt(path), images.MARKETPLACE_VERSION];
  if (!images.marketplaceImage(store, urn, "latest")) noSuchImage();
  return ok([{ id: `${path}/versions/${name}`, name, location }]);
}

export function getMarketplaceImage(store: Store, _: RestRequest, path: string, name: string): RestResponse {
  const { urn, location } = offerAt(path);
  const properties = images.marketplaceImage(store, urn, name) ?? noSuchImage();
  if (same(properties.imageDeprecationStatus?.imageState, "Deprecated")) {
    refuse("ImageVersionDeprecated", `The VM image ${urn}:${name} is deprecated.`, 404);
  }
  return ok({ id: `${path}/versions/${name}`, name, location, properties });
}

export const getAgreement = (store: Store, _: RestRequest, id: string): RestResponse => ok(images.agreement(store, id));

export const getManagedImage = (store: Store, _: RestRequest, id: string): RestResponse =>
  ok(images.managedImage(store, id) ?? notFound(id));

export const getGalleryImage = (store: Store, _: RestRequest, path: string): RestResponse =>
  ok(images.galleryImage(store, path) ?? notFound(path));

export const getGalleryVersion = (store: Store, _: RestRequest, path: string, name: string): RestResponse =>
  ok(images.galleryVersion(store, path, name) ?? notFound(name));

export function listGalleryVersions(store: Store, request: RestRequest, path: string): RestResponse {
  if (!images.galleryImage(store, path)) notFound(path);
  return paged(store, request, images.galleryVersions(store, path), ({ id }) => id);
}
