import Type from 'typebox';
import { Visit } from '../../../schemas/alert.ts';
import { LiveVehicle } from '../../../schemas/live-vehicle.ts';
import { Id } from '../../../schemas/scalars.ts';
import { Registration, VehicleChange } from '../../../schemas/vehicle.ts';
import type { Context } from '../../stream/context.ts';
import { eraseVehicle } from '../../vehicles/erase-vehicle.ts';
import { getVehicle, registerVehicles } from '../../vehicles/vehicles.ts';
import type { Api } from '../api.ts';

const tags = ['Vehicles'];
const params = Type.Object({ id: Id });
const OpenVisits = Type.Union([Type.Array(Visit), Type.Null()], {
  description: 'Null while the history does not answer',
});
const VehicleDetail = Type.Object({
  ...LiveVehicle.properties,
  visits: OpenVisits,
  breaches: OpenVisits,
});

export function vehicleRoutes(api: Api, context: Context): void {
  api.get(
    '/v1/vehicles/:id',
    {
      config: { allow: 'readers' },
      schema: {
        tags,
        summary: 'Its last position, open visits and breaches',
        params,
        response: { 200: VehicleDetail },
      },
    },
    (request) => getVehicle(context, request.access, request.params.id),
  );
  api.put(
    '/v1/vehicles/:id',
    {
      config: { allow: 'writers', body: 'unchecked' },
      schema: {
        tags,
        summary: 'Set its name, tags or owner, even before any position, or retire it',
        params,
        body: VehicleChange,
        response: { 200: Registration },
      },
    },
    async (request) => {
      const change = { ...request.body, vehicleId: request.params.id };
      return (await registerVehicles(context, request.access, [change]))[0];
    },
  );
  api.post(
    '/v1/vehicles',
    {
      config: { allow: 'writers', body: 'unchecked' },
      schema: {
        tags,
        summary: 'Set the names, tags or owners of many',
        body: Type.Array(Type.Object({ vehicleId: Id, ...VehicleChange.properties })),
        response: { 200: Type.Object({ items: Type.Array(Registration) }) },
      },
    },
    async ({ access, body }) => ({ items: await registerVehicles(context, access, [body].flat()) }),
  );
  api.delete(
    '/v1/vehicles/:id',
    { config: { allow: 'writers' }, schema: { tags, summary: 'Erase the vehicle and its data', params } },
    async (request, reply) => {
      await eraseVehicle(context, request.access, request.params.id);
      return reply.code(204).send();
    },
  );
}
