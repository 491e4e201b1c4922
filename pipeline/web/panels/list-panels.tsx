import type { PanelKinds } from '../state/navigation.ts';
import { AlertDetail } from './alert-detail.tsx';
import { OrderDetail } from './order-detail.tsx';
import { PipelineStatus } from './pipeline-status.tsx';
import { type GroupAddress, RejectedInputs } from './rejections.tsx';
import { VehicleDetail } from './vehicle-detail.tsx';

export type ListDetail =
  | { kind: 'alert'; id: string }
  | { kind: 'vehicle'; vehicleId: string }
  | { kind: 'order'; id: string; owner?: string }
  | ({ kind: 'rejections' } & GroupAddress)
  | { kind: 'status' };

/** The panels that the lists' rows open. */
export const LIST_PANELS: PanelKinds<ListDetail> = {
  alert: { View: AlertDetail, needs: ['id'] },
  vehicle: { View: VehicleDetail, needs: ['vehicleId'] },
  order: { View: OrderDetail, needs: ['id'] },
  rejections: { View: RejectedInputs, needs: ['group'] },
  status: { View: PipelineStatus },
};
