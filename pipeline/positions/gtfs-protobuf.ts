import protobuf from 'protobufjs';
import type { JsonObject } from '../text/values.ts';

/** The fields of GTFS-realtime that we read, by the numbers that its specification gives them. Others are skipped. */
const SCHEMA = `
  syntax = "proto2";
  message Feed { optional Header header = 1; repeated Entity entity = 2; }
  message Header { optional string gtfs_realtime_version = 1; optional uint64 timestamp = 3; }
  message Entity { optional string id = 1; optional bool is_deleted = 2; optional Report vehicle = 4; }
  message Report {
    optional Trip trip = 1; optional Position position = 2; optional uint64 timestamp = 5;
    optional string stop_id = 7; optional Vehicle vehicle = 8;
  }
  message Position {
    optional float latitude = 1; optional float longitude = 2; optional float bearing = 3; optional float speed = 5;
  }
  message Trip { optional string trip_id = 1; optional string route_id = 5; optional uint32 direction_id = 6; }
  message Vehicle { optional string id = 1; optional string label = 2; }
`;

export const Feed = protobuf.parse(SCHEMA).root.lookupType('Feed');

/** Gives the feed's JSON form. It throws at bytes that are no such message. */
export function decodeFeed(bytes: Uint8Array): JsonObject {
  return Feed.toObject(Feed.decode(bytes), { longs: Number });
}
