import type { PanelKinds } from '../state/navigation.ts';
import { AlertDetail } from './alert-detail.tsx';
import { PipelineStatus } from './pipeline-status.tsx';
import { VehicleDetail } from './vehicle-detail.tsx';

export type ListDetail =
  { kind: 'alert'; id: string } | { kind: 'vehicle'; vehicleId: string } | { kind: 'status' };

/** The panels that the lists' rows open. */
export const LIST_PANELS: PanelKinds<ListDetail> = {
  alert: { View: AlertDetail, needs: ['id'] },
  vehicle: { View: VehicleDetail, needs: ['vehicleId'] },
  status: { View: PipelineStatus },
};
